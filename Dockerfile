FROM python:3.11-slim AS build
COPY . /source
RUN python -m venv /opt/chandlery \
 && /opt/chandlery/bin/pip install --no-cache-dir --constraint /source/requirements.txt /source

# Static files are served from where they are installed, so there is nothing to collect.
FROM python:3.11-slim
RUN useradd --uid 10001 --user-group --no-create-home --shell /usr/sbin/nologin chandlery
COPY --from=build /opt/chandlery /opt/chandlery
ENV PATH=/opt/chandlery/bin:$PATH \
    PYTHONUNBUFFERED=1 \
    CHANDLERY_DEPLOYED=on \
    CHANDLERY_POD_IP=0.0.0.0
USER 10001:10001
EXPOSE 8000
ENTRYPOINT ["chandlery"]
CMD ["serve", "web"]
