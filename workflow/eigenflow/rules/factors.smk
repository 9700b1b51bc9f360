rule correlations:
    input:
        session.inputs("correlations"),
    output:
        directory(session.output("correlations")),
    log:
        session.log("correlations"),
    threads: session.threads
    run:
        session.run("correlations", wildcards, threads)


rule factor_retention:
    input:
        session.inputs("factor_retention"),
    output:
        directory(session.output("factor_retention")),
    log:
        session.log("factor_retention"),
    run:
        session.run("factor_retention", wildcards, threads)


rule extraction:
    input:
        session.inputs("extraction"),
    output:
        directory(session.output("extraction")),
    log:
        session.log("extraction"),
    run:
        session.run("extraction", wildcards, threads)


rule factors:
    input:
        session.inputs("factors"),
    output:
        directory(session.output("factors")),
    log:
        session.log("factors"),
    run:
        session.run("factors", wildcards, threads)


rule factor_check:
    input:
        session.inputs("factor_check"),
    output:
        directory(session.output("factor_check")),
    log:
        session.log("factor_check"),
    run:
        session.run("factor_check", wildcards, threads)


rule factor_scores:
    input:
        session.inputs("factor_scores"),
    output:
        directory(session.output("factor_scores")),
    log:
        session.log("factor_scores"),
    threads: session.threads
    run:
        session.run("factor_scores", wildcards, threads)


rule factor_bootstrap:
    input:
        session.inputs("factor_bootstrap"),
    output:
        directory(session.output("factor_bootstrap")),
    log:
        session.log("factor_bootstrap"),
    threads: session.threads
    run:
        session.run("factor_bootstrap", wildcards, threads)
