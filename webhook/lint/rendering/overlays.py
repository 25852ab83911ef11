"""Which kustomizations are deployed, and which files each is made from."""

from collections.abc import Callable, Iterable

from webhook.core.base.shapes import string
from webhook.core.model.finding import Finding
from webhook.lint.rendering.environments import is_deployed_apart
from webhook.lint.rendering.kustomizations import Kustomization, Kustomizations
from webhook.lint.rendering.overlay_origins import OverlayOrigins
from webhook.lint.rendering.target import Command, Location


class KustomizeOverlay:
    noun = "overlay"
    may_fail = False

    def __init__(self, top: Kustomization) -> None:
        self.path = self.folder = top.folder
        self.file = top.file
        self.parts = [top]
        seen = {top}
        for part in self.parts:
            self.parts += [each for each in dict.fromkeys(part.used) if each not in seen]
            seen.update(part.used)
        self.fragments = {file for each in self.parts for file in each.patches} | {each.file for each in self.parts}
        self.inputs = self.fragments | {
            file for each in self.parts for file in (*each.resources, *each.plugins, *each.data) if not each.at(file)
        }
        self.remote = [address for each in self.parts for address in each.remote]

    def may_matter(self) -> bool:
        return any(each.may_matter for each in self.parts)

    def namespace(self, given: str | None) -> str | None:
        return given

    def command(self, namespace: str | None) -> Command:
        """Plugins, functions and Helm charts are off unless a flag turns them on."""
        return Command((("kustomize", "build"), ("kubectl", "kustomize")), (".",))

    def rests_on_guess(self, finding: Finding) -> bool:
        return False

    def locator(self) -> Callable[[Finding], Location | None]:
        return OverlayOrigins(self.parts).locate


def overlays_in(folders: Iterable[str]) -> list[KustomizeOverlay]:
    """Those that no other uses. A base or a component is checked as a part of these."""
    known = Kustomizations()
    found = [each for each in map(known.in_folder, dict.fromkeys(folders)) if each and not _is_of_flux(each)]
    used = {part for each in found for part in each.used}
    covered: set[Kustomization] = set()
    overlays = []
    # Those that use each other come last. kustomize refuses them, which must not pass in silence.
    for each in sorted(found, key=used.__contains__):
        if each not in covered and each.settings.get("kind") != "Component":
            overlays.append(KustomizeOverlay(each))
            covered.update(part for part in overlays[-1].parts if not is_deployed_apart(part.folder, each.folder))
    return overlays


def _is_of_flux(kustomization: Kustomization) -> bool:
    """Flux has a kind of the same name, which people keep in a file of the same name."""
    return "fluxcd.io/" in string(kustomization.settings.get("apiVersion"))
