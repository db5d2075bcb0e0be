"""The package's modules import one another in one direction only."""

from graphlib import TopologicalSorter

import grimp


def test_no_import_cycle_even_for_types_or_inside_a_function():
    """import-linter orders the folders. This also covers the modules within each, and a package's `__init__`."""
    graph = grimp.build_graph("yoin", cache_dir=None)
    imports = {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}
    assert "yoin.force.rate" in imports["yoin"]  # which is only for types
    TopologicalSorter(imports).prepare()  # its CycleError lists the modules
