"""client.py LOG HOST...: offers each host ten rows a second, and prints the acknowledged. It ends once LOG is gone."""

import itertools
import json
import os
import sys
import threading
import time
from contextlib import closing, suppress

import psycopg2

ROWS = itertools.count(1)


def write_to(host):
    while True:
        with suppress(psycopg2.Error), closing(psycopg2.connect(host=host, user="postgres", connect_timeout=2)) as link:
            link.autocommit = True
            cursor = link.cursor()
            while True:
                cursor.execute("select pg_is_in_recovery()")
                if not cursor.fetchone()[0]:
                    cursor.execute("insert into rows values (%s)", [row := next(ROWS)])
                    os.write(1, f"{json.dumps({'row': row, 'host': host, 'time': time.time()})}\n".encode())
                time.sleep(0.1)
        time.sleep(0.1)


if __name__ == "__main__":
    for name in sys.argv[2:]:
        threading.Thread(target=write_to, args=(name,), daemon=True).start()
    while os.path.exists(sys.argv[1]):
        time.sleep(0.5)
