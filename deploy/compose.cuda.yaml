# Added to compose.yaml, for an NVIDIA GPU. The host needs NVIDIA's container toolkit.
services:
  duiyi:
    build: {dockerfile: deploy/Dockerfile.cuda}
    image: duiyi:cuda
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
