"""Seeded manifests of the sizes and shapes that repositories hold."""

import json
import random

import yaml

from tests.support import objects
from webhook.core.schedulers.yunikorn import keys


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)


def dump(obj):
    return yaml.dump(obj, Dumper=_Dumper, sort_keys=False)


def _container(draw, size):
    return {
        "name": "main",
        "image": f"registry.example/app:{draw.randrange(100)}",
        "args": ["--port", "8080"],
        "env": [
            {"name": f"SETTING_{n}", "value": f"value-{draw.randrange(1000)}"} for n in range(draw.randrange(2, 10))
        ],
        "resources": {"requests": size, "limits": size},
    }


def gang(number, flawed=False):
    draw = random.Random(number)
    size = {"cpu": f"{draw.randrange(100, 8000)}m", "memory": f"{256 + number}Mi"}
    members = draw.randrange(1, 64)
    groups = [{"name": "workers", "minMember": members, "minResource": size, "nodeSelector": {"pool": "batch"}}]
    job = objects.job(json.dumps(groups, indent=2), f"job-{number}", parallelism=members, app=f"job-{number}")
    parameters = f"placeholderTimeout{'' if flawed else 'In'}Seconds=60 gangSchedulingStyle=Hard"
    spec = {"schedulerName": "yunikorn", "nodeSelector": {"pool": "batch"}, "containers": [_container(draw, size)]}
    return objects.merged(
        job, {"spec": {"template": {"metadata": {"annotations": {keys.POLICY_PARAMETERS: parameters}}, "spec": spec}}}
    )


def other(number):
    """A YuniKorn user's workload that is no gang."""
    draw = random.Random(number)
    name = f"app-{number}"
    labels = {"app": name, "applicationId": name, "queue": f"root.team-{number // 50}"}
    pods = {"schedulerName": "yunikorn", "containers": [_container(draw, objects.SIZE)]}
    template = {"metadata": {"labels": labels}, "spec": pods}
    api_version, kind, spec = draw.choice(
        [
            ("apps/v1", "Deployment", {"selector": {"matchLabels": {"app": name}}, "template": template}),
            ("batch/v1", "Job", {"template": objects.merged(template, {"spec": {"restartPolicy": "Never"}})}),
        ]
    )
    return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name, "namespace": "web"}, "spec": spec}


def namespace(number):
    metadata = {"name": f"team-{number}", "annotations": {"yunikorn.apache.org/namespace.quota": '{"cpu": "1000"}'}}
    return {"apiVersion": "v1", "kind": "Namespace", "metadata": metadata}


def long_list(write, megabytes):
    """A `kind: List` of gangs, as `write` spells it."""

    def spelled(count):
        return write({"apiVersion": "v1", "kind": "List", "items": [gang(n, n % 10 == 9) for n in range(count)]})

    return spelled(megabytes * 1_000_000 * 200 // len(spelled(200)))


def tree(folder, count, gang_every=1, flawed_every=10, with_namespaces=False):
    """One file for each object, in folders of 50."""
    for number in range(count):
        path = folder / f"team-{number // 50}" / f"{number}.yaml"
        path.parent.mkdir(parents=True, exist_ok=True)
        is_flawed = number // gang_every % flawed_every == flawed_every - 1
        text = dump(other(number) if number % gang_every else gang(number, is_flawed))
        path.write_text(f"{dump(namespace(number))}---\n{text}" if with_namespaces else text)
    return folder


def jobs(folder, count, annotations):
    """Jobs that declare no task groups."""
    folder.mkdir()
    for number in range(count):
        job = gang(number)
        job["spec"]["template"]["metadata"] = {"annotations": annotations}
        (folder / f"{number}.yaml").write_text(dump(job))
    return folder
