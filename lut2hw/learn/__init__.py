"""scikit-learn estimators that produce a Model. Importing this package imports none of them."""
