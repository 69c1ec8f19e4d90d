"""Fail if a public Python name of the release is gone, or takes its arguments differently.

The public names are those that docs/api.md of the release lists. Of a record only the attributes
are public, so it may move to another module, and its constructors may change.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import griffe

ROOT = Path(__file__).resolve().parents[1]
RELEASE = (ROOT / ".ci/release").read_text().strip()


def public_objects(package: griffe.Module, page: str) -> dict[str, griffe.Object]:
    """The functions, classes and records that the API reference lists, by their public names."""
    found = {}
    for kind, path, is_record in re.findall(r"\.\. auto(\w+):: anglewise\.([\w.]+)(\(\))?", page):
        if kind == "module":
            found |= {f"{path}.{name}": package[path][name] for name in package[path].exports}
        else:
            found[f"record {path.rpartition('.')[2]}" if is_record else path] = package[path]
    return {name: one.final_target if one.is_alias else one for name, one in found.items()}


def is_public(member: griffe.Object, of_a_record: bool) -> bool:
    is_constructor = member.name == "__init__" or "classmethod" in member.labels
    if of_a_record and is_constructor:
        return False
    return member.name == "__init__" or not member.name.startswith("_")


def with_members(objects: dict[str, griffe.Object]) -> dict[str, griffe.Object]:
    """The objects, and the public members of the classes among them, inherited ones too."""
    found = dict(objects)
    for name, one in objects.items():
        for key, member in one.all_members.items() if one.is_class else ():
            target = member.final_target if member.is_alias else member
            if is_public(target, of_a_record=name.startswith("record")):
                found[f"{name}.{key}"] = target
    return found


def breakages(old: griffe.Object, new: griffe.Object | None) -> Iterator[str]:
    if new is None:
        yield "it is gone"
    elif old.kind != new.kind:
        yield f"it was a {old.kind.value}, and is now a {new.kind.value}"
    elif old.is_function:
        holders = griffe.Module("release"), griffe.Module("release")
        for holder, one in zip(holders, (old, new), strict=True):
            holder.set_member("function", griffe.Function("function", parameters=one.parameters))
        for breakage in griffe.find_breaking_changes(*holders):
            yield f"{breakage.kind.value}: {breakage.old_value or breakage.new_value}"


def main() -> int:
    old_page = subprocess.check_output(["git", "show", f"{RELEASE}:docs/api.md"], cwd=ROOT)
    old_package = griffe.load_git("anglewise", ref=RELEASE, repo=ROOT, search_paths=["src"])
    new_page = (ROOT / "docs/api.md").read_text(encoding="utf-8")
    new_package = griffe.load("anglewise", search_paths=[ROOT / "src"])
    old = with_members(public_objects(old_package, old_page.decode()))
    new = with_members(public_objects(new_package, new_page))
    found = [f"{name}: {why}" for name in old for why in breakages(old[name], new.get(name))]
    print(*found, f"Compared {len(old)} public names with {RELEASE}.", sep="\n")
    return bool(found)


if __name__ == "__main__":
    sys.exit(main())
