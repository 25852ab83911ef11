"""Each command's arguments."""

import argparse
import os
from collections.abc import Iterable

from webhook import __version__
from webhook.core.schedulers.registry import SCHEDULERS
from webhook.report.formats import FORMATS


def _add_settings(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", metavar="FILE", help="the settings file (default: the nearest .gangcheck.yaml)")
    _add_queues(parser)


def _add_queues(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--queues", metavar="FILE", help="the queues, such as YuniKorn's queues.yaml, ConfigMap or Helm values"
    )


def _add_files(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("paths", nargs="+", metavar="PATH", help="a file, a folder, or - for stdin")
    parser.add_argument("-n", "--namespace", metavar="NAME", help="the namespace of objects that name none")
    _add_settings(parser)


def _add_format(parser: argparse.ArgumentParser, formats: Iterable[str] = ("text", "json")) -> None:
    parser.add_argument("-o", "--format", choices=formats, default="text", help="the output format (default: text)")


def _add_dump(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--from", dest="source", metavar="FILE", help="read the cluster from what kubectl get wrote, or - for stdin"
    )


def _add_address(parser: argparse.ArgumentParser, port: int) -> None:
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: %(default)s)")
    parser.add_argument("--port", type=int, default=port, help="the port to listen on (default: %(default)s)")


def _add_report(parser: argparse.ArgumentParser) -> None:
    _add_format(parser, FORMATS)
    parser.add_argument("--strict", action="store_true", help="exit 1 on warnings too")


def _add_cluster(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--kubeconfig", metavar="FILE", help="the kubeconfig file (default: as in kubectl)")
    parser.add_argument("--context", metavar="NAME", help="the kubeconfig context")
    parser.add_argument(
        "--yunikorn-namespace",
        metavar="NAME",
        default="yunikorn",
        help="the namespace of YuniKorn's ConfigMaps (default: %(default)s)",
    )


def _lint(parser: argparse.ArgumentParser) -> None:
    _add_files(parser)
    _add_report(parser)
    parser.add_argument("--fix", action="store_true", help="make the safe fixes, in place")
    parser.add_argument("--diff", action="store_true", help="print the fixes as a diff, and write nothing")
    parser.add_argument(
        "--unsafe-fixes", action="store_true", help="with --fix or --diff, include the fixes that change scheduling"
    )
    parser.add_argument("--render", action="store_true", help="run kustomize and helm, and check what they make")
    parser.add_argument("--fetch-remote", action="store_true", help="with --render, let kustomize fetch remote bases")
    parser.add_argument(
        "--render-timeout",
        type=float,
        default=60,
        metavar="SECONDS",
        help="how long one overlay or chart may take to render (default: %(default)s)",
    )
    baseline = parser.add_mutually_exclusive_group()
    baseline.add_argument("--baseline", metavar="FILE", help="report only the findings that are not in this file")
    baseline.add_argument("--write-baseline", metavar="FILE", help="record the present findings in this file")
    baseline.add_argument("--no-baseline", action="store_true", help="ignore the baseline that the settings name")
    parser.epilog = "Exit 0: no errors. 1: errors, or warnings under --strict. 2: could not do the job."


def _explain(parser: argparse.ArgumentParser) -> None:
    _add_files(parser)
    parser.add_argument("--cluster", action="store_true", help="check against the cluster's queues, limits and nodes")
    _add_cluster(parser)


def _suggest(parser: argparse.ArgumentParser) -> None:
    _add_files(parser)
    editing = parser.add_mutually_exclusive_group()
    editing.add_argument("--diff", action="store_true", help="print the annotations as a diff, and write nothing")
    editing.add_argument("--write", action="store_true", help="add the annotations to the files")


def _rules(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", metavar="NAME", help="the rule to explain (default: list them all)")
    parser.add_argument("--markdown", action="store_true", help="print the whole reference page")


def _add_scope(parser: argparse.ArgumentParser) -> None:
    scope = parser.add_mutually_exclusive_group()
    scope.add_argument("-n", "--namespace", metavar="NAME", help="the namespace to look at (default: the context's)")
    scope.add_argument("-A", "--all-namespaces", action="store_true", help="look at every namespace")


def _audit(parser: argparse.ArgumentParser) -> None:
    for add in (_add_scope, _add_report, _add_settings, _add_cluster):
        add(parser)


def _plan(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file or a folder of workloads, queues or quotas, or - for stdin"
    )
    parser.add_argument(
        "-n", "--namespace", metavar="NAME", help="the namespace of objects that name none (default: the context's)"
    )
    _add_dump(parser)
    _add_format(parser)
    parser.add_argument("--submitter", metavar="USER", help="who would apply the files, for YuniKorn's ACLs and limits")
    parser.add_argument(
        "--submitter-group", metavar="GROUP", action="append", default=[], help="a group of that user; may repeat"
    )
    _add_settings(parser)
    _add_cluster(parser)
    parser.epilog = "Exit 0: the gangs would start, and nothing would break. 1: not so. 2: could not do the job."


def _why(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "target", nargs="?", metavar="KIND/NAME", help="the workload, as in kubectl (default: every gang)"
    )
    parser.add_argument("name", nargs="?", metavar="NAME", help="its name, if the first word is only a kind")
    _add_scope(parser)
    _add_dump(parser)
    _add_format(parser)
    _add_queues(parser)
    _add_cluster(parser)
    parser.epilog = "Exit 0: every gang runs. 1: not every one does. 2: could not do the job."


def _serve(parser: argparse.ArgumentParser) -> None:
    _add_address(parser, 8443)
    parser.add_argument(
        "--cert", metavar="FILE", help="the certificate chain in PEM, which is reloaded when it changes"
    )
    parser.add_argument("--key", metavar="FILE", help="the certificate's private key")
    parser.add_argument(
        "--service", metavar="NAMESPACE/NAME", help="manage certificates for this Service, in place of --cert"
    )
    parser.add_argument(
        "--watch",
        action="append",
        choices=[name for name, each in SCHEDULERS.items() if each.watches],
        default=[],
        help="watch this scheduler's queues and limits; may repeat",
    )
    parser.add_argument("--no-pod-watch", action="store_true", help="with --watch yunikorn, do not watch its pods")
    parser.add_argument(
        "--events",
        action=argparse.BooleanOptionalAction,
        help="record pods' warnings as Kubernetes Events (default: on with --service or --watch)",
    )
    parser.add_argument(
        "--read-owners",
        action=argparse.BooleanOptionalAction,
        help="read pods' owners, for automatic gangs (default: on with --service, --watch or --kubeconfig)",
    )
    parser.add_argument(
        "--shutdown-delay",
        type=float,
        default=0,
        metavar="SECONDS",
        help="keep answering this long after SIGTERM",
    )
    _add_settings(parser)
    _add_cluster(parser)


def _monitor(parser: argparse.ArgumentParser) -> None:
    _add_address(parser, 8080)
    parser.add_argument(
        "--grace",
        type=float,
        default=60,
        metavar="SECONDS",
        help="how long a cause must hold before it becomes an Event (default: %(default)s)",
    )
    parser.add_argument(
        "--volcano-configmap",
        metavar="NAMESPACE/NAME",
        help="the ConfigMap of Volcano's scheduler (default: %(default)s)",
        default="volcano-system/volcano-scheduler-configmap",
    )
    parser.add_argument(
        "--autoscaler-configmap",
        metavar="NAMESPACE/NAME",
        help="the cluster autoscaler's status (default: %(default)s)",
        default="kube-system/cluster-autoscaler-status",
    )
    _add_cluster(parser)


def _certs(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="FOLDER", help="where to write the files")
    parser.add_argument("--host", action="append", help="a name or address to certify; may repeat (default: loopback)")


def _completion(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish", "powershell"), help="your shell")
    parser.epilog = 'In ~/.bashrc: eval "$(gangcheck completion bash)"'


COMMANDS = {
    "lint": (_lint, "check manifests"),
    "explain": (_explain, "show each gang's groups, its total request and how that fits"),
    "suggest": (_suggest, "print gang annotations for workloads that have none"),
    "rules": (_rules, "list the rules, or document one"),
    "audit": (_audit, "check the workloads that are in a cluster; read-only"),
    "plan": (_plan, "say whether gangs would start now, and what a queue change breaks; read-only"),
    "why": (_why, "say why a live gang does not run; read-only"),
    "serve": (_serve, "run the admission webhook"),
    "monitor": (_monitor, "watch every gang, and report stuck ones as Events and metrics"),
    "certs": (_certs, "write a CA, certificate and key for serve --cert"),
    "completion": (_completion, "print a script that completes commands and options in your shell"),
}


def parse(arguments: list[str], program: str = "gangcheck") -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog=program,
        description="Checks gang-scheduled workloads for YuniKorn and Volcano.",
    )
    parser.add_argument("--version", action="version", version=f"gangcheck {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    # Only the chosen command's parser is built, since all of them would take a thirtieth of a small run.
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        configure, summary = COMMANDS[name]
        configure(commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."))
    if "_ARGCOMPLETE" in os.environ:  # the shell is asking
        import argcomplete

        argcomplete.autocomplete(parser, always_complete_options=False)
    options, left_over = parser.parse_known_args(arguments)
    if not left_over:
        return options
    if arguments[0] != options.command:
        parser.error(f"unrecognized arguments: {' '.join(left_over)}")
    # A flag may stand between a command's words, as in kubectl. Only the command's own parser can take that.
    command: argparse.ArgumentParser = commands.choices[options.command]
    return command.parse_intermixed_args(arguments[1:], argparse.Namespace(command=options.command))
