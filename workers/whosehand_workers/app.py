"""The Celery application."""

from celery import Celery

QUEUES = {True: "interactive", False: "bulk"}
"""The queue for urgent tasks and the one for the rest, in the order that workers look at them."""

SOCKET_SECONDS = 5.0


def create_app(redis_url: str) -> Celery:
    """Create an app with no tasks, which is enough to send them or to watch them."""
    app = Celery("whosehand", set_as_current=False, fixups=[])
    app.conf.update(
        broker_read_url=redis_url,  # unlike broker_url, these two give way to no CELERY_BROKER_URL of another program's
        broker_write_url=redis_url,
        broker_url=redis_url,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        broker_transport_options={
            "queue_order_strategy": "priority",
            "priority_steps": [0],
            "ack_emulation": False,  # leases bring lost tasks back, so Redis need not, and never repeats a long one
            "socket_timeout": SOCKET_SECONDS,
            "socket_connect_timeout": SOCKET_SECONDS,
            "socket_keepalive": True,
            "max_retries": 0,  # of a sender: the sweep sends again
        },
        task_queues={name: {"routing_key": name} for name in QUEUES.values()},
        task_default_queue=QUEUES[False],
        task_publish_retry=False,
        task_ignore_result=True,
        task_acks_late=True,  # with a prefetch of 1, a busy process holds no second task that an urgent one must follow
        worker_prefetch_multiplier=1,
        worker_enable_prefetch_count_reduction=False,
        worker_cancel_long_running_tasks_on_connection_loss=False,
        worker_proc_alive_timeout=60.0,
        worker_send_task_events=True,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
    )
    return app
