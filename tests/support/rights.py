"""Users with few rights."""

from tests.support.tools import eventually


def reader_of_pods(plane, namespace):
    """The kubeconfig of one who may list this namespace's pods, and nothing else."""
    for arguments in (
        ["serviceaccount", "a"],
        ["role", "a", "--verb=list", "--resource=pods"],
        ["rolebinding", "a", "--role=a", f"--serviceaccount={namespace}:a"],
    ):
        plane.kubectl("create", *arguments, "-n", namespace)
    account = f"--as=system:serviceaccount:{namespace}:a"
    eventually(
        lambda: plane.kubectl("auth", "can-i", "list", "pods", account, "-n", namespace, check=False).returncode == 0
    )
    return plane.kubeconfig_of(namespace, "a")
