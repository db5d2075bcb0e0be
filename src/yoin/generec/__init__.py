"""GeneRec and its relatives: learning from the difference between two settled phases."""
