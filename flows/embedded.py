"""The embedded Prefect server's process: `python -m clinvar_gkm.flows.embedded DESCRIPTOR brief|full`.

It serves a socket that its parent opened, and ends when its standard input does. The system closes
that pipe however the parent dies, which Prefect's own temporary server would outlive.
"""

import os
import socket
import sys
import threading
import time

_SECONDS_TO_STOP = 5


def main(descriptor: str, kind: str) -> None:
    stopping = threading.Event()

    def follow_parent() -> None:
        os.read(sys.stdin.fileno(), 1)
        stopping.set()
        time.sleep(_SECONDS_TO_STOP)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()

    import uvicorn
    from prefect.server.api.server import create_app

    app = create_app(ephemeral=kind == "brief", final=True)
    server = uvicorn.Server(uvicorn.Config(app, log_level="error", lifespan="on"))

    def stop() -> None:
        stopping.wait()
        server.should_exit = True

    threading.Thread(target=stop, daemon=True).start()
    server.run([socket.socket(fileno=int(descriptor))])
    # Everything is stored by now, and the interpreter would take a second to take itself apart.
    os._exit(0 if server.started else 1)


if __name__ == "__main__":
    main(*sys.argv[1:])
