# The keys in the package.xml files that ROS's own rosdep list lacks.
python3-apprise-pip: {"*": {pip: {packages: [apprise]}}}
python3-foxglove-sdk-pip: {"*": {pip: {packages: [foxglove-sdk]}}}
python3-lz4-pip: {"*": {pip: {packages: [lz4]}}}
python3-mcap-pip: {"*": {pip: {packages: [mcap]}}}
python3-msgspec-pip: {"*": {pip: {packages: [msgspec]}}}
python3-osmium-pip: {"*": {pip: {packages: [osmium]}}}
python3-psycopg-pip: {"*": {pip: {packages: ["psycopg[binary]"]}}}
python3-pynmea2-pip: {"*": {pip: {packages: [pynmea2]}}}
python3-python-multipart-pip: {"*": {pip: {packages: [python-multipart]}}}
python3-starlette-pip: {"*": {pip: {packages: [starlette]}}}
python3-tzlocal-pip: {"*": {pip: {packages: [tzlocal]}}}
python3-xstatic-leaflet-pip: {"*": {pip: {packages: [xstatic-leaflet]}}}
python3-zstandard-pip: {"*": {pip: {packages: [zstandard]}}}
