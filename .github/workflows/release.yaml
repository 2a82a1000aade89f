# A tag such as v0.1.0 publishes both images and the chart. See docs/images.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read
  packages: write

jobs:
  release:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    env:
      REGISTRY: ${{ vars.REGISTRY }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3

      - name: Check the registry and the version
        run: |
          if [[ $REGISTRY != */* ]]; then
            echo "::error::Set the repository variable REGISTRY to HOST/OWNER."
            exit 1
          fi
          version=$(jq -r .version package.json)
          if [[ $GITHUB_REF_NAME != "v$version" ]]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but package.json has version $version."
            exit 1
          fi
          echo "VERSION=$version" >>"$GITHUB_ENV"

      - name: Build and check
        run: |
          npm run setup
          npm run check
          helm lint --strict deploy/helm/watchbill

      - name: Log in
        env:
          USERNAME: ${{ vars.REGISTRY_USERNAME || github.actor }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD || github.token }}
        run: |
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"
          helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<<"$PASSWORD"

      - name: Publish the images
        run: |
          publish() {
            docker buildx build --file deploy/Dockerfile --target "$1" --tag "$REGISTRY/$2:$VERSION" \
              --platform linux/amd64,linux/arm64 --sbom=true --push \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --label "org.opencontainers.image.revision=$GITHUB_SHA" .
          }
          publish services watchbill
          publish sandbox watchbill-sandbox

      # Last, so that no chart names an image that is not there.
      - name: Publish the chart
        run: |
          yq --inplace '.image.registry = strenv(REGISTRY)' deploy/helm/watchbill/values.yaml
          helm package deploy/helm/watchbill --version "$VERSION" --app-version "$VERSION"
          helm push "watchbill-$VERSION.tgz" "oci://$REGISTRY/charts"
