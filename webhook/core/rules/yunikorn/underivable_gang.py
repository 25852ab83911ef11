from webhook.core.rules.rule import Rule

RULE: Rule = Rule(
    name="underivable-gang",
    severity="error",
    summary="`gangcheck.io/gang` is set where no gang can be derived, or has an unknown value.",
    why="""A pod that asks for an automatic gang must not run without one. Gangs are derived for Jobs, CronJobs,
    StatefulSets, JobSets, LeaderWorkerSets and Kubeflow's jobs, from the annotation on their pod templates. A pod is
    also denied when its owner could not be read or its claim is not bound yet, and its controller then tries again.
    A workload is refused if no placeholder can reserve what its pods need, such as a resource claim.""",
    example="kind: Deployment\nspec:\n  template:\n    metadata:\n      annotations: {gangcheck.io/gang: auto}",
    instead="kind: StatefulSet\nspec:\n  template:\n    metadata:\n      annotations: {gangcheck.io/gang: auto}",
    on_workload=lambda view: view.noticed("underivable-gang"),
)
