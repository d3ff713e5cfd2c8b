<domain type='kvm'>
  <name>web</name>
  <uuid>9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44</uuid>
  <metadata>
    <quorate:note xmlns:quorate="urn:quorate:cluster">{"address": "192.0.2.80/24", "balloon_mb": 192, "made": ["/srv/images/web-7223c54d.qcow2"], "mark": {"name": "web", "token": 3}, "uuid": "9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44", "version": 1}</quorate:note>
  </metadata>
</domain>
