# fcmlab with the locked versions of its libraries. From the top of the checkout:
#   docker build --file workflow/containers/Dockerfile --tag fcmlab .
#   docker run --rm --user "$(id -u):$(id -g)" --volume "$PWD:/work" fcmlab run study.yaml
FROM python:3.11-slim

COPY pyproject.toml requirements.lock README.md LICENSE /opt/fcmlab/
COPY src /opt/fcmlab/src
COPY workflow /opt/fcmlab/workflow
RUN sh /opt/fcmlab/workflow/containers/install.sh

# The user may have no home here, so all caches go in the mounted folder.
ENV XDG_CACHE_HOME=/work/.cache MPLCONFIGDIR=/work/.cache/matplotlib
WORKDIR /work
ENTRYPOINT ["fcmlab"]
