"""The text of volcano-scheduler.conf -> the actions and plugins that are on."""

from webhook.core.schedulers.volcano.configuration import SchedulerConfig, read_scheduler_config
from webhook.yamltext import values


def read_volcano_config(text: str) -> SchedulerConfig | None:
    """None where Volcano could not load it either, and so goes on with one that the cluster no longer shows."""
    try:
        documents = values.load(text)
    except values.ParseError:
        return None
    return read_scheduler_config(documents[0]) if documents else None
