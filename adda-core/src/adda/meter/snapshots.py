"""The copy that is taken of an agent's folder when it registers an evaluator."""

import hashlib
import json
import os
import shutil
from pathlib import Path

from adda.errors import Refusal

SNAPSHOTS = "evaluators"
MAX_BYTES = 200_000_000


def take_snapshot(folder: Path, run_dir: Path, label: object) -> str:
    """Copy the folder to where no agent can write, and give the revision: a digest of the copy and the label."""
    draft = run_dir / SNAPSHOTS / ".draft"
    shutil.rmtree(draft, ignore_errors=True)
    try:
        if sum(path.lstat().st_size for path in folder.rglob("*")) > MAX_BYTES:
            raise Refusal(f"Your folder holds over {MAX_BYTES:,} bytes. Remove what the evaluator does not need.")
        shutil.copytree(folder, draft, symlinks=True)
    except OSError as error:
        raise Refusal(f"Your folder could not be copied: {error}. Keep only plain files in it.") from None
    revision = digest_of(draft, label)
    if draft.with_name(revision).exists():
        shutil.rmtree(draft)
    else:
        draft.rename(draft.with_name(revision))
    return revision


def digest_of(snapshot: Path, label: object) -> str:
    digest = hashlib.sha256(json.dumps(label, sort_keys=True).encode())
    for path in sorted(snapshot.rglob("*")):
        if path.is_symlink() or path.is_file():
            content = os.fsencode(os.readlink(path)) if path.is_symlink() else path.read_bytes()
            digest.update(os.fsencode(path.relative_to(snapshot)) + hashlib.sha256(content).digest())
    return digest.hexdigest()[:12]
