# spgo-bpf beside one application. See docs/operations.md.
#
#   docker compose exec -T spgo-bpf cat app.prof >app.prof
services:
  app:
    image: localhost/app:1.0

  spgo-bpf:
    image: localhost/spgo-bpf:0.1.0
    command: [record, --all, --output, /var/lib/spgo-bpf, --keep, 30d, --max-size, 1G]
    # --all then means the application's processes, and no others.
    pid: service:app
    # The namespace ends with the application's container, and takes this one along.
    depends_on:
      app: {condition: service_started, restart: true}
    restart: unless-stopped
    cap_drop: [ALL]
    # Add SYS_ADMIN where kernel.perf_event_paranoid is above 2, as on Debian and Ubuntu.
    cap_add: [BPF, PERFMON, SYS_PTRACE, DAC_READ_SEARCH, CHECKPOINT_RESTORE]
    security_opt: ["no-new-privileges:true"]
    read_only: true
    network_mode: none
    mem_limit: 1g
    volumes:
      - spgo-bpf:/var/lib/spgo-bpf

volumes:
  spgo-bpf:
