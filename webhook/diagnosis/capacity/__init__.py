"""What nodes, queues and quotas have left for a gang, under any scheduler."""
