rule decompose:
    input:
        session.inputs("decompose"),
    output:
        directory(session.output("decompose")),
    log:
        session.log("decompose"),
    threads: session.threads
    run:
        session.run("decompose", wildcards, threads)


rule retention:
    input:
        session.inputs("retention"),
    output:
        directory(session.output("retention")),
    log:
        session.log("retention"),
    threads: session.threads
    run:
        session.run("retention", wildcards, threads)


rule pca:
    input:
        session.inputs("pca"),
    output:
        directory(session.output("pca")),
    log:
        session.log("pca"),
    threads: session.threads
    run:
        session.run("pca", wildcards, threads)


rule interpretation:
    input:
        session.inputs("interpretation"),
    output:
        directory(session.output("interpretation")),
    log:
        session.log("interpretation"),
    threads: session.threads
    run:
        session.run("interpretation", wildcards, threads)


rule outliers:
    input:
        session.inputs("outliers"),
    output:
        directory(session.output("outliers")),
    log:
        session.log("outliers"),
    threads: session.threads
    run:
        session.run("outliers", wildcards, threads)


rule pca_bootstrap:
    input:
        session.inputs("pca_bootstrap"),
    output:
        directory(session.output("pca_bootstrap")),
    log:
        session.log("pca_bootstrap"),
    threads: session.threads
    run:
        session.run("pca_bootstrap", wildcards, threads)


rule compare:
    input:
        session.inputs("compare"),
    output:
        directory(session.output("compare")),
    log:
        session.log("compare"),
    threads: session.threads
    run:
        session.run("compare", wildcards, threads)
