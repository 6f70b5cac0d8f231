appId: app.nightjar.desktop
productName: Nightjar
icon: resources/icons/icon.png
directories:
  output: dist
files:
  - out
  - resources
  # Electron prints by itself.
  - '!node_modules/playwright-core/**'
  - '!**/*.map'
# Every native module is Node-API, so one build serves Node and Electron.
npmRebuild: false
# Native code opens these by path.
asarUnpack:
  - node_modules/{better-sqlite3,sharp,@img,@emnapi,@duckdb,@resvg}/**
  - node_modules/@tensorflow/tfjs-node/**
electronFuses:
  runAsNode: false
  enableCookieEncryption: true
  enableNodeOptionsEnvironmentVariable: false
  enableNodeCliInspectArguments: false
  enableEmbeddedAsarIntegrityValidation: true
  onlyLoadAppFromAsar: true
  grantFileProtocolExtraPrivileges: false
  # Flipping fuses invalidates the macOS signature, and Apple silicon refuses to run an unsigned app.
  resetAdHocDarwinSignature: true
fileAssociations:
  - { ext: pcap, name: Packet capture, mimeType: application/vnd.tcpdump.pcap, role: Viewer }
  - { ext: pcapng, name: Packet capture (pcapng), mimeType: application/x-pcapng, role: Viewer }
linux:
  target: [AppImage, tar.gz]
  category: Network
mac:
  target: dmg
  category: public.app-category.utilities
win:
  target: nsis
nsis:
  # The installer registers file associations only for all users.
  perMachine: true
