---
# awx import -f yaml < credential-types.yml
# Secrets arrive in the environment: Ansible would read a password in extra_vars as Jinja.
credential_types:
  - name: Quorate fence
    description: The login to the hosts' power switches
    kind: cloud
    natural_key: {type: credential_type, name: Quorate fence, kind: cloud}
    inputs:
      fields:
        - {id: username, type: string, label: User}
        - {id: password, type: string, label: Password, secret: true}
      required: [username, password]
    injectors:
      env:
        QUORATE_FENCE_USERNAME: "{{ username }}"
        QUORATE_FENCE_PASSWORD: "{{ password }}"

  - name: Quorate etcd
    description: The login to a ledger in etcd; leave empty what your etcd does not ask for
    kind: cloud
    natural_key: {type: credential_type, name: Quorate etcd, kind: cloud}
    inputs:
      fields:
        - {id: username, type: string, label: User}
        - {id: password, type: string, label: Password, secret: true}
        - {id: ca_cert, type: string, label: Certificate of the authority (PEM), multiline: true}
        - {id: client_cert, type: string, label: Client certificate (PEM), multiline: true}
        - {id: client_key, type: string, label: Client key (PEM; no passphrase), multiline: true, secret: true}
    injectors:
      file:
        template.ca_cert: "{{ ca_cert }}"
        template.client_cert: "{{ client_cert }}"
        template.client_key: "{{ client_key }}"
      env:
        QUORATE_ETCD_USERNAME: "{{ username }}"
        QUORATE_ETCD_PASSWORD: "{{ password }}"
        QUORATE_ETCD_CA_CERT: "{% if ca_cert %}{{ tower.filename.ca_cert }}{% endif %}"
        QUORATE_ETCD_CLIENT_CERT: "{% if client_cert %}{{ tower.filename.client_cert }}{% endif %}"
        QUORATE_ETCD_CLIENT_KEY: "{% if client_key %}{{ tower.filename.client_key }}{% endif %}"
