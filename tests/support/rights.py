"""Users with few rights."""


def reader_of_pods(plane, namespace):
    """The kubeconfig of one who may list this namespace's pods, and nothing else."""
    for arguments in (
        ["serviceaccount", "a"],
        ["role", "a", "--verb=list", "--resource=pods"],
        ["rolebinding", "a", "--role=a", f"--serviceaccount={namespace}:a"],
    ):
        plane.kubectl("create", *arguments, "-n", namespace)
    return plane.kubeconfig_of(namespace, "a")
