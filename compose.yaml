# A department's site. docs/deployment.md says what to put in .env, and what goes in front of it.
name: clinsynth

x-clinsynth: &clinsynth
  image: clinsynth
  pull_policy: never
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  env_file:
    - path: .env
      required: false
  environment:
    DATABASE_URL: postgres://clinsynth@postgres/clinsynth
    PGPASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    CELERY_BROKER_URL: redis://redis/0
    CLINSYNTH_MASTER_KEY_FILE: /master/master.key
  volumes:
    - home:/data
    - master:/master
    - ./models:/models:ro
  depends_on:
    upgrade:
      condition: service_completed_successfully

services:
  upgrade:
    <<: *clinsynth
    build: .
    command: [upgrade]
    restart: "no"
    healthcheck:
      disable: true
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_healthy

  web:
    <<: *clinsynth
    command: [web, --host, 0.0.0.0]
    ports: ["127.0.0.1:8000:8000"]

  worker:
    <<: *clinsynth
    command: [worker, --queue, default]
    healthcheck:
      disable: true
    deploy:
      replicas: 2

  trainer:
    <<: *clinsynth
    command: [worker, --queue, training]
    healthcheck:
      disable: true

  postgres:
    image: postgres:15
    restart: unless-stopped
    command:
      - postgres
      # Its log would quote the values of a statement that fails.
      - --log_min_error_statement=panic
      - --log_error_verbosity=terse
      - --max_connections=200
      - --shared_buffers=1GB
      - --max_wal_size=4GB
    shm_size: 1gb
    environment:
      POSTGRES_USER: clinsynth
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, clinsynth]
      interval: 5s
      retries: 20

  redis:
    image: redis:7.2
    restart: unless-stopped
    # A message is only a job's id, and a lost one is sent again.
    command: [redis-server, --save, ""]
    healthcheck:
      test: [CMD, redis-cli, ping]
      interval: 5s
      retries: 20

volumes:
  home:
  master:
  database:
