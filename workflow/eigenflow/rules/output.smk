rule model:
    input:
        session.inputs("model"),
    output:
        directory(session.output("model")),
    log:
        session.log("model"),
    run:
        session.run("model", wildcards, threads)


rule sweep:
    input:
        session.inputs("sweep"),
    output:
        directory(session.output("sweep")),
    log:
        session.log("sweep"),
    run:
        session.run("sweep", wildcards, threads)


rule export:
    input:
        session.inputs("export"),
    output:
        directory(session.output("export")),
    log:
        session.log("export"),
    run:
        session.run("export", wildcards, threads)


rule figures:
    input:
        session.inputs("figures"),
    output:
        directory(session.output("figures")),
    log:
        session.log("figures"),
    run:
        session.run("figures", wildcards, threads)


rule report:
    input:
        session.inputs("report"),
    output:
        directory(session.output("report")),
    log:
        session.log("report"),
    run:
        session.run("report", wildcards, threads)


rule publish:
    input:
        session.inputs("publish"),
    output:
        directory(session.output("publish")),
    log:
        session.log("publish"),
    localrule: True
    run:
        session.run("publish", wildcards, threads)
