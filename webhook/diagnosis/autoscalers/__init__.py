"""What an autoscaler does about a gang that lacks nodes. This follows their source: none was run."""
