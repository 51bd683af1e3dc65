"""Every feature, through the CLI and the API, at growing sizes, on made-up inputs."""
