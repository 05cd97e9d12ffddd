"""What can be known of a workflow before it runs: gaps between its guards, and whether its policies hold.

`logic` turns conditions into sets of values, `moves` the workflow into steps between such sets, and `search` follows
them. What a search suspects is played on the engine (`replay`, `witness`) before it is shown. See docs/checking.md.
"""

from workflows.core.analysis.analyser import Analyser
from workflows.core.analysis.logic import atoms
from workflows.core.analysis.model import paths_read
from workflows.core.analysis.wording import Remark

__all__ = ["Analyser", "Remark", "atoms", "paths_read"]
