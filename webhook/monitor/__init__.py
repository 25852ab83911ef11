"""The diagnosis of `why`, kept current by watches, and told as metrics and Events."""
