# For a CPU. From the checkout's root: docker build -f deploy/Dockerfile -t duiyi:cpu .
# This image has a compiler, which pycld2 needs on ARM, where it has no wheel.
FROM python:3.11-bookworm AS installed

RUN python -m venv /opt/duiyi
ENV PATH=/opt/duiyi/bin:$PATH PIP_NO_CACHE_DIR=1

COPY constraints.txt /src/
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$(grep '^torch==' /src/constraints.txt)+cpu"
COPY . /src
RUN pip install --constraint /src/constraints.txt "/src[modelscope,ocr,onnx]"

FROM python:3.11-slim-bookworm

RUN apt-get update \
 && apt-get install -y --no-install-recommends libgomp1 \
 && rm -rf /var/lib/apt/lists/*
COPY --from=installed /opt/duiyi /opt/duiyi
ENV PATH=/opt/duiyi/bin:$PATH

RUN useradd --uid 10001 --create-home --home-dir /data duiyi
USER 10001
WORKDIR /data
VOLUME /data
# It refuses to start on this address until DUIYI_API_KEY or DUIYI_USERS is set.
ENV HOME=/data HF_HOME=/data/models DUIYI_HOME=/data/duiyi DUIYI_HOST=0.0.0.0 DUIYI_LOG_JSON=true
EXPOSE 7860
HEALTHCHECK --start-period=30m --timeout=10s \
  CMD ["python", "-c", "from urllib.request import urlopen; urlopen('http://127.0.0.1:7860/health')"]
ENTRYPOINT ["duiyi"]
CMD ["serve"]
