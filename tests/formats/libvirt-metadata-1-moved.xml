<domain type='kvm'>
  <name>web</name>
  <uuid>9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44</uuid>
  <metadata>
    <quorate:note xmlns:quorate="urn:quorate:cluster">{"cloud_init": "a24b", "counted": ["vda"], "former": {"/srv/guests/web-7223c54d-vdb.img": ["/data/web.img"]}, "made": ["/srv/guests/web-7223c54d-seed.iso"], "root": "vda", "seed": "/srv/guests/web-7223c54d-seed.iso", "uuid": "9b2f4a52-7c1d-4e0b-8d35-6a1f0c9e2d44", "version": 1}</quorate:note>
  </metadata>
  <memory>65536</memory>
  <devices>
    <disk type='file'><source file='/srv/guests/web.img'/><target dev='vda'/></disk>
    <disk type='file'><source file='/srv/guests/web-7223c54d-vdb.img'/><target dev='vdb'/></disk>
    <disk type='file'><source file='/srv/guests/web-7223c54d-seed.iso'/><target dev='vdc'/><readonly/></disk>
  </devices>
</domain>
