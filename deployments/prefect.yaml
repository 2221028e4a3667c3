# Read by `prefect deploy` and by `clinvar-gkm serve`. docs/operations.md has the set-up.
#
#   prefect --no-prompt deploy --prefect-file deployments/prefect.yaml --name '*/maintainer'
#
# A deployment is named after its role: maintainer, laboratory or cohort. Deploy only your own.
# Stores and secrets come from the worker's environment, because Prefect shows parameters.
name: clinvar-gkm

# Workers run the installed package, so there is no code to fetch.
pull: []

definitions:
  maintainer: &maintainer
    name: maintainer
    work_pool: {name: clinvar-gkm}
    concurrency_limit: &one_at_a_time {limit: 1, collision_strategy: ENQUEUE}
  laboratory: &laboratory
    work_pool: {name: clinvar-gkm-laboratory}
    concurrency_limit: *one_at_a_time
    triggers:
      - type: event
        expect: [clinvar-gkm.delta-published]
        match: {prefect.resource.id: clinvar-gkm.release.*}
        # The store is never taken from the event: a laboratory reads the one that it has chosen.
        parameters: {release: "{{ event.payload.release }}"}
    # Events stay inside the maintainer's workspace. Elsewhere this finds new releases in the index.
    schedules: [{slug: daily, cron: "0 2 * * *", timezone: UTC}]

deployments:
  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.release.weekly_release
    parameters: {skip_approval: false}
    # Daily, because NCBI's day drifts. A run with nothing new ends at once, after sending what is owed.
    schedules: [{slug: daily, cron: "0 14 * * *", timezone: UTC}]

  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.publish.publish
    parameters: {skip_approval: false}
    triggers:
      - type: event
        expect: [clinvar-gkm.release-staged]
        # A release that a command staged is published by that command.
        match: {prefect.resource.id: clinvar-gkm.release.*, clinvar-gkm.publisher: deployment}
        parameters:
          folder: "{{ event.payload.folder }}"
          store: "{{ event.payload.store }}"

  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.rebuild.rebuild

  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.backfill.backfill

  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.withdraw.withdraw

  - <<: *maintainer
    entrypoint: clinvar_gkm.flows.inputs.inputs

  - <<: *laboratory
    name: laboratory
    entrypoint: clinvar_gkm.flows.consumer.consumer

  - <<: *laboratory
    name: cohort
    entrypoint: clinvar_gkm.flows.cohort.cohort_weekly
