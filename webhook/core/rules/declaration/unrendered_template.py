from collections.abc import Iterator

from webhook.core.base.problem import Problem
from webhook.core.base.unrendered import is_template
from webhook.core.model.context import Context
from webhook.core.model.gang import Gang
from webhook.core.rules.rule import Rule, every_api


def check(gang: Gang, context: Context) -> Iterator[Problem]:
    # A manifest inside another object is rendered by that object's operator, so there is nothing to do.
    if not gang.declaration.templated or gang.subject.final or gang.subject.provenance.host is not None:
        return
    # A value that merely cannot be read hides the ask too, but invalid-quantity or the operator will name it.
    if not is_template(repr(gang.subject.written)):
        return
    text = "a template hides part of the ask, so the total was not checked"
    yield Problem(gang.paths[0], text, "Render the file first, and lint the result")


RULE: Rule = Rule(
    name="unrendered-template",
    severity="warning",
    summary="A file, or a value that the ask depends on, is a template and was not checked.",
    why="""gangcheck cannot know what a template renders to, so it can neither confirm nor fault it. Lint the
    rendered output, or use `--render`. A template in a name is not reported, and neither is one in a manifest that
    Argo or another operator renders.""",
    example="gangcheck lint chart/templates/job.yaml",
    instead="helm template chart | gangcheck lint -",
    covers=every_api,
    on_gang=check,
)
