# Any task of the IWLS 2020 contest, in two fifths of the 5,000 ANDs that the contest allows.
# `python -m benchmarks.iwls ex00` writes that task's rows and runs this with three seeds.
data:
  source: task.npz  # x_train and y_train hold the contest's training and validation rows

train:
  kind: aig
  max_gates: 2000

compile:
  stages: 0

synth: false
