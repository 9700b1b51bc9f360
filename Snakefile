from pathlib import Path

import eigenflow

# Unguarded, the iris study's settings would leak into a config given with --configfile.
if not workflow.overwrite_configfiles:

    configfile: Path(workflow.basedir, "config.yaml")


include: eigenflow.SNAKEFILE


rule study:
    default_target: True
    input:
        rules.all.input,
