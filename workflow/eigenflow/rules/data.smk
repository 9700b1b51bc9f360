rule load:
    input:
        session.inputs("load"),
    output:
        directory(session.output("load")),
    log:
        session.log("load"),
    threads: session.threads
    run:
        session.run("load", wildcards, threads)


rule preprocess:
    input:
        session.inputs("preprocess"),
    output:
        directory(session.output("preprocess")),
    log:
        session.log("preprocess"),
    threads: session.threads
    run:
        session.run("preprocess", wildcards, threads)
