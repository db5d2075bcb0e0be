"""What turns inputs into states: `Reservoir` and `NVAR`, their cells and topologies, and stacks of them."""
