# Jobs are short, so they run as threads: a process would cost each of them seconds of imports.
force-use-threads: true
scheduler: greedy
cores: all

# Fingerprints decide what is stale, and work appears atomically, so Snakemake's records are not needed.
rerun-triggers: mtime
drop-metadata: true
# A finished job that is forced to run again would hide the unfinished ones after it, so the marks
# that a killed run leaves are ignored. The second line keeps a cluster from resuming its old jobs.
ignore-incomplete: true
rerun-incomplete: true

# eigenflow holds a lock of its own, which a killed run does not leave behind.
nolock: true
