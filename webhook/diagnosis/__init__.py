"""Why a live gang does not run. Pure, like the core: it is handed one snapshot, and the time."""
