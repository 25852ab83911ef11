"""YuniKorn: task groups, placeholders and queues."""
