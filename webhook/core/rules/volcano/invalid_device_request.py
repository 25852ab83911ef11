from collections.abc import Iterator

from webhook.core.base.problem import Problem, fix
from webhook.core.base.text import quote
from webhook.core.k8s.resources import MEBIBYTE
from webhook.core.rules.rule import Rule, WorkloadView
from webhook.core.schedulers.volcano import keys
from webhook.core.schedulers.volcano.devices import DeviceRequest, Field, device_requests
from webhook.core.schedulers.volcano.scheduler import VOLCANO


def check(view: WorkloadView) -> Iterator[Problem]:
    scheduler = view.scheduler
    for pod_set in view.workload.pod_sets:
        for request in device_requests(pod_set):
            if view.gangs or scheduler.is_named_by(pod_set):
                if request.memory:
                    yield from _memory(request, request.memory, scheduler.title)
                if request.cores:
                    yield from _cores(request, request.cores, scheduler.title)


def _memory(request: DeviceRequest, memory: Field, title: str) -> Iterator[Problem]:
    chip, cited = request.chip, f"{memory.name} {quote(memory.text)}"
    most = chip.allocatable if request.soft_split else chip.capacity
    if memory.read != memory.meant or not 0 <= memory.read <= most:
        megabytes = memory.meant // (MEBIBYTE if memory.text.endswith("i") else 10**6)
        if memory.read == 0:
            result = f"{title} reads it as 0, which means the whole card"
        elif memory.read != memory.meant or memory.read < 0:
            result = f"{title} reads it as {memory.read} MB"
        else:
            result = f"it counts in MB, and a card has {chip.allocatable}"
        if 0 < megabytes <= most:
            yield Problem(
                memory.path,
                f"{cited}: {result}",
                f"Write {megabytes}, in MB without a unit",
                fix("set", memory.path, megabytes),
            )
        else:
            yield Problem(memory.path, f"{cited}: {result}", f"Write MB without a unit, {chip.allocatable} at most")
    elif request.devices > 1 and not request.soft_split and request.granted_memory != chip.allocatable:
        text = f"{cited} is part of a card, which {title} cannot grant on {request.devices} devices"
        outcome = "the pod would stay pending"
        yield Problem(
            memory.path, text, f"Ask for one device or whole cards, or set {keys.VNPU_MODE}: hami-core", outcome=outcome
        )


def _cores(request: DeviceRequest, cores: Field, title: str) -> Iterator[Problem]:
    most = 100 if request.soft_split else request.chip.cores
    if cores.read != cores.meant or not 0 <= cores.read <= most:
        result = f"{title} reads it as {cores.read}" if cores.read != cores.meant else f"{title} cannot grant it"
        unit = (
            "percent of a card" if request.soft_split else f"AI cores (a percentage needs {keys.VNPU_MODE}: hami-core)"
        )
        yield Problem(cores.path, f"{cores.name} {quote(cores.text)}: {result}", f"Write 0 to {most} {unit}")


RULE: Rule = Rule(
    name="invalid-device-request",
    severity="warning",
    summary="An Ascend vNPU request has memory or cores that Volcano misreads or cannot grant.",
    why="""Device memory is a number of megabytes, which Volcano cuts to 32 bits without a check. So `4Gi` becomes
    0, which means the whole card. A request for several devices must be for whole cards, except in hami-core mode.
    gangcheck assumes the card sizes of the device plugin's default configuration.""",
    example="huawei.com/Ascend310P-memory: 4Gi",
    instead='huawei.com/Ascend310P-memory: "4096"',
    covers=lambda gang_api: gang_api.scheduler == VOLCANO.name,
    on_workload=check,
)
