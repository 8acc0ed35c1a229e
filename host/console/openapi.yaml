openapi: 3.1.0
info:
  title: teebox
  version: "1"
  description: >-
    All that the console of `teebox serve` does. Every request needs the token. A foreign `Host` or `Origin` gets 403.
servers:
  - url: /
security:
  - token: []
paths:
  /api/cases:
    get:
      operationId: listCases
      summary: The cases in testcases/, by name
      responses:
        "200":
          description: The cases
          content:
            application/json:
              schema:
                type: object
                required: [cases, blocked]
                properties:
                  cases: {type: array, items: {$ref: "#/components/schemas/Case"}}
                  blocked: {type: [string, "null"], description: "Why no report can be written, and so no run starts"}
        default: {$ref: "#/components/responses/Error"}
  /api/cases/{case}/history:
    get:
      operationId: getHistory
      summary: Each test of a case over its last runs
      parameters:
        - {name: case, in: path, required: true, schema: {type: string, minLength: 1}, example: calculator}
        - {name: runs, in: query, schema: {type: integer, minimum: 1, maximum: 255, default: 20}}
      responses:
        "200":
          description: The history
          content:
            application/json:
              schema: {$ref: "#/components/schemas/History"}
        "404": {$ref: "#/components/responses/Error", description: There is no such case and no run of one}
        default: {$ref: "#/components/responses/Error"}
  /api/projects:
    get:
      operationId: listProjects
      summary: The files in projects/
      responses:
        "200":
          description: The projects
          content:
            application/json:
              schema:
                type: object
                required: [projects]
                properties:
                  projects: {type: array, items: {$ref: "#/components/schemas/Project"}}
        default: {$ref: "#/components/responses/Error"}
  /api/bundles:
    post:
      operationId: uploadBundle
      summary: Put a case or service into testcases/, where it runs as any dropped bundle does
      requestBody:
        required: true
        content:
          application/octet-stream:
            schema: {type: string, format: binary}
      responses:
        "201":
          description: It is in place
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Uploaded"}
        "409": {$ref: "#/components/responses/Error", description: A bundle of this name and version is there}
        "413": {$ref: "#/components/responses/Error", description: It is larger than the limit}
        "422": {$ref: "#/components/responses/Error", description: "It is no sound bundle, or it is a model"}
        "507": {$ref: "#/components/responses/Error", description: The disk is full}
        default: {$ref: "#/components/responses/Error"}
  /api/runs:
    get:
      operationId: listRuns
      summary: The runs under way, then the past ones, the newest first
      parameters:
        - name: search
          in: query
          description: Words, each of which must occur in the project's name, a case's name or the verdict
          schema: {type: string}
        - {name: offset, in: query, schema: {type: integer, minimum: 0, maximum: 4294967295, default: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 255, default: 50}}
      responses:
        "200":
          description: One page of runs
          content:
            application/json:
              schema:
                type: object
                required: [total, runs]
                properties:
                  total: {type: integer}
                  runs: {type: array, items: {$ref: "#/components/schemas/Run"}}
        default: {$ref: "#/components/responses/Error"}
    post:
      operationId: startRun
      summary: Run one case, one project or, with an empty object, every case
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              additionalProperties: false
              maxProperties: 1
              properties:
                case: {type: string}
                project: {type: string, description: "A file in projects/, with or without `.xml`"}
            examples:
              case: {value: {case: calculator}}
              project: {value: {project: samples.xml}}
      responses:
        "201":
          description: It has started
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        "404": {$ref: "#/components/responses/Error", description: There is no such case or project}
        "409": {$ref: "#/components/responses/Error", description: The project or a configuration is invalid}
        "429": {$ref: "#/components/responses/Error", description: Too many runs are under way}
        "507": {$ref: "#/components/responses/Error", description: No report can be written}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{project}/{run}:
    parameters: &run
      - {$ref: "#/components/parameters/project"}
      - {$ref: "#/components/parameters/run"}
    get:
      operationId: getRun
      summary: One run
      responses:
        "200":
          description: The run
          content:
            application/json:
              schema: {$ref: "#/components/schemas/Run"}
        "404": &noRun {$ref: "#/components/responses/Error", description: There is no such run}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{project}/{run}/cancel:
    parameters: *run
    post:
      operationId: cancelRun
      summary: Stop a run as Ctrl-C would
      responses:
        "202": {description: "It is stopping, and will end with exit code 130"}
        "404": *noRun
        "409": {$ref: "#/components/responses/Error", description: It is not under way}
        default: {$ref: "#/components/responses/Error"}
  /api/runs/{project}/{run}/events:
    parameters: *run
    get:
      operationId: getEvents
      summary: The run's journal as server-sent events
      description: >-
        Each event's `data` is one line of the journal, and its `id` is that line's `seq`. The stream follows a run
        that is under way, and ends when the run has ended and its pages are written.
      parameters:
        - name: after
          in: query
          description: Only the events after this `seq`
          schema: &seq {type: integer, minimum: 0, maximum: 4294967295}
        - {name: Last-Event-ID, in: header, description: "As `after`, which it overrides", schema: *seq}
        - name: brief
          in: query
          description: >-
            Only `seq`, `event`, `case`, `test`, `level`, `problem`, `selected`, `pass` and the start of `message`
          schema: {type: boolean, default: false}
      responses:
        "200":
          description: The events
          content:
            text/event-stream: {}
        "404": *noRun
        default: {$ref: "#/components/responses/Error"}
  /logs/{project}/{run}/{file}:
    get:
      operationId: getReportFile
      summary: A file of the run's folder
      description: The pages of an unfinished run are rebuilt from its journal.
      parameters:
        - {$ref: "#/components/parameters/project"}
        - {$ref: "#/components/parameters/run"}
        - name: file
          in: path
          required: true
          description: It may lie in a folder, as attachments do
          schema: {type: string, minLength: 1}
          example: summary.html
      responses:
        "200":
          description: The file
          content:
            "*/*": {}
        "404": {$ref: "#/components/responses/Error", description: There is no such run or file}
        "409": {$ref: "#/components/responses/Error", description: "The run is under way, and has only its journal"}
        default: {$ref: "#/components/responses/Error"}
components:
  securitySchemes:
    token: {type: http, scheme: bearer}
  parameters:
    project:
      name: project
      in: path
      required: true
      description: The project's folder under logs/, which is the part of a run's `id` before the slash
      schema: {type: string, minLength: 1}
      example: System Project
    run:
      name: run
      in: path
      required: true
      description: The rest of the `id`, or `latest`
      schema: {type: string, minLength: 1}
      example: latest
  responses:
    Error:
      description: What is wrong
      content:
        application/json:
          schema:
            type: object
            required: [error]
            properties:
              error: {type: string}
  schemas:
    Level:
      enum: [passed, failed, error, skipped, null]
    Run:
      type: object
      additionalProperties: false
      required: [id, project, time, verdict, level, cases, case_count, exit, message, elapsed_us]
      properties:
        id: {type: string, description: Its folder under logs/}
        project: {type: string}
        time: {type: string, format: date-time}
        verdict:
          description: >-
            Where the run is given for one case, that case's verdict; `partial` is then a pass that left tests out.
          enum: [running, passed, failed, error, skipped, unproven, stopped, unfinished, partial]
        level: {$ref: "#/components/schemas/Level", description: "The colour of the verdict; null while it runs"}
        cases: {type: array, items: {type: string}, maxItems: 5, description: The first of its cases}
        case_count: {type: integer}
        exit: {type: [integer, "null"], description: "The exit code that `teebox run` would give"}
        message: {type: [string, "null"], description: Why the exit code is not 0}
        elapsed_us: {type: [integer, "null"]}
    LastRun:
      oneOf:
        - {$ref: "#/components/schemas/Run"}
        - {type: "null"}
    Case:
      type: object
      additionalProperties: false
      required: [name, version, model, description, digest, problem, waiting, last]
      properties:
        name: {type: string}
        version: {type: string}
        model: {type: string}
        description: {type: string}
        digest: {type: string, description: "Of the bundle, as a pin takes it; empty if it is corrupt"}
        problem: {type: [string, "null"], description: Why its external configuration is invalid}
        waiting: {type: boolean, description: A run is due and has not started}
        last: {$ref: "#/components/schemas/LastRun", description: The last run of this very bundle}
    Project:
      type: object
      additionalProperties: false
      required: [file, name, description, problem, last]
      properties:
        file: {type: string}
        name: {type: string}
        description: {type: string}
        problem: {type: [string, "null"], description: Why the file is invalid}
        last: {$ref: "#/components/schemas/LastRun"}
    History:
      type: object
      additionalProperties: false
      required: [runs, test_count, tests]
      properties:
        runs: {type: array, items: {$ref: "#/components/schemas/Run"}, description: The oldest first}
        test_count: {type: integer}
        tests:
          type: array
          maxItems: 1000
          description: "Newly failing tests first, then flaky ones, then other failing ones"
          items:
            type: object
            additionalProperties: false
            required: [test, levels, flaky, newly_failing]
            properties:
              test: {type: string}
              levels:
                type: array
                description: "One for each of `runs`; null where the test had no result"
                items: {$ref: "#/components/schemas/Level"}
              flaky: {type: boolean}
              newly_failing: {type: boolean}
    Uploaded:
      type: object
      additionalProperties: false
      required: [name, version, kind, file, digest]
      properties:
        name: {type: string}
        version: {type: string}
        kind: {enum: [case, service]}
        file: {type: string, description: Its name in testcases/}
        digest: {type: string}
