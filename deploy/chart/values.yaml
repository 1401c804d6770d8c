# docs/administrators/deploying.md explains each of these.

# The address at which people open the console, such as https://databases.example.com.
url: ""

# The API server as people reach it. It goes into their kubeconfigs.
kubernetesApi:
  url: ""
  # In PEM, or `system` for a publicly trusted certificate. Empty: the cluster's own.
  ca: ""

# Built from the Dockerfile. The tag defaults to the chart's appVersion.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# A Secret of yours in chandlery-system, with the keys CHANDLERY_SECRET_KEY,
# CHANDLERY_TELEMETRY_TOKEN, CHANDLERY_DATABASE_URL, CHANDLERY_BROKER_URL, CHANDLERY_EMAIL_URL
# and, with single sign-on, CHANDLERY_OIDC_CLIENT_SECRET. While you change the secret key, add
# the previous one as CHANDLERY_SECRET_KEY_FALLBACKS.
existingSecret: chandlery

mail:
  # Empty: chandlery at the console's host.
  from: ""

oidc:
  issuer: ""
  clientId: ""
  name: single sign-on
  scopes: openid profile email
  groupsClaim: groups
  groups: {}
  trustEmail: false

signIn:
  openSignUp: false
  staffSecondFactor: true
  # How many proxies add to X-Forwarded-For, the ingress included.
  proxies: 1

# Private networks that webhooks, brokers and registries may reach: for anyone, and for providers only.
networks:
  allowed: []
  forProviders: []

ingress:
  enabled: true
  className: ""
  annotations: {}
  # Empty: the ingress controller's default certificate.
  tlsSecret: ""

networkPolicy:
  enabled: true
  # Who may reach the pages, as NetworkPolicy peers. Empty: anyone.
  pagesFrom: []
  # Who may read the metrics. Empty: every pod of the cluster.
  metricsFrom: []

metrics:
  # Needs the Prometheus Operator. Without it, pods carry prometheus.io/ annotations.
  podMonitor: false
  podMonitorLabels: {}

web:
  replicas: 2
  resources:
    requests: {cpu: 250m, memory: 256Mi}
    limits: {memory: 768Mi}

worker:
  replicas: 1
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 512Mi}

# The mirror and the controller use leader election: one replica is active, the others stand by.
mirror:
  replicas: 2
  resources:
    requests: {cpu: 50m, memory: 192Mi}
    limits: {memory: 1Gi}

controller:
  # The ServiceDataPlane that it runs.
  dataPlane: kubernetes
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 2Gi}

migration:
  resources:
    requests: {cpu: 100m, memory: 192Mi}
    limits: {memory: 512Mi}

# For every pod.
podAnnotations: {}
nodeSelector: {}
tolerations: []
extraEnv: []
extraVolumes: []
extraVolumeMounts: []
