# A Prefect worker with clinvar-gkm installed. From the repository's root:
#
#   docker build -f deployments/Dockerfile -t clinvar-gkm .
#   docker run --init --env-file worker.env -v clinvar-gkm:/data clinvar-gkm
FROM python:3.11-slim AS build
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY contracts contracts
COPY deltas deltas
COPY deployments deployments
COPY flows flows
COPY tasks tasks
COPY src/clinvar_gkm src/clinvar_gkm
RUN python -m venv /opt/clinvar-gkm \
    && /opt/clinvar-gkm/bin/pip install --no-cache-dir --constraint constraints.txt '.[all]'

FROM python:3.11-slim
COPY --from=build /opt/clinvar-gkm /opt/clinvar-gkm
RUN useradd --uid 1000 --home-dir /data --no-create-home worker && install -d -o worker -g worker /data
USER worker
WORKDIR /data
# Staged releases and snapshots are kept under the home folder, and must outlive the container.
VOLUME /data
ENV PATH=/opt/clinvar-gkm/bin:$PATH DO_NOT_TRACK=1
CMD ["prefect", "worker", "start", "--pool", "clinvar-gkm", "--type", "process", "--install-policy", "never"]
