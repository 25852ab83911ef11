"""The parts of the Helm chart that come from the registries. `make generated` writes them."""
