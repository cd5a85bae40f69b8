"""Resolution of `from module import name` to a claim file inside the importing file's directory tree."""

import ast
from pathlib import Path
from typing import NamedTuple

from exact.claims.frontend.syntax import ParsedSource
from exact.errors import LimitError
from exact.messages import suggest_name

CLAIM_SUFFIX = ".claim"
BUILTINS_MODULE = "builtins"
MAX_IMPORT_DEPTH = 32


class ImportChain(NamedTuple):
    """The file that was opened, followed by each file that the previous one imports. The last is being read."""

    paths: tuple[Path, ...]

    @property
    def module_name(self) -> str:
        """The dotted path of the last file from the directory of the first, or "" if it is the first."""
        if len(self.paths) == 1:
            return ""
        return ".".join(self.paths[-1].relative_to(self.paths[0].parent).with_suffix("").parts)

    def follow_import(self, node: ast.ImportFrom, source: ParsedSource) -> ImportChain:
        """Return this chain extended by the file that `node`, a statement of `source`, imports from.

        Raises ClaimError if that file is outside the last file's directory tree, is missing, or is in the chain.
        """
        directory, root_directory = self.paths[-1].parent, self.paths[0].parent
        relative_path = Path(*[".."] * (node.level - 1), *f"{node.module}".split(".")).with_suffix(CLAIM_SUFFIX)
        real_path = (directory / relative_path).resolve()
        if node.level > 1 or not real_path.is_relative_to(directory.resolve()):
            cause = "is" if node.level > 1 else "leads through a symbolic link to a file"
            raise source.make_error(
                node, f"{relative_path} {cause} outside this file's directory; copy it into the directory, or below it"
            )
        if not real_path.is_file():
            stems = [path.stem for path in real_path.parent.glob(f"*{CLAIM_SUFFIX}")]
            hint = suggest_name(relative_path.stem, stems) or "; create it, or delete this line"
            raise source.make_error(node, f"there is no file {relative_path} in this file's directory{hint}")
        real_paths = [path.resolve() for path in self.paths]
        if real_path in real_paths:
            cycle = [*self.paths[real_paths.index(real_path) :], real_path]
            raise source.make_error(
                node,
                f"the imports are cyclic: {' imports '.join(path.name for path in cycle)}; "
                "move the shared definitions to a file of their own",
            )
        if len(self.paths) > MAX_IMPORT_DEPTH:
            cause = f"imports are nested past the limit of {MAX_IMPORT_DEPTH} files; merge some of the files"
            raise LimitError(cause, source.get_location(node))
        return ImportChain((*self.paths, root_directory / real_path.relative_to(root_directory.resolve())))
