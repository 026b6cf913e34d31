from django.urls import path

from memoryhub.web.conversations import keeping, one

routes = [
    path("keep-conversations/", keeping.keep_everywhere, name="keep-all-conversations"),
    path("decline-conversations/", keeping.decline, name="decline-conversations"),
]

project_routes = [
    path("conversations/", keeping.conversations, name="conversations"),
    path("conversations/keep/", keeping.keep, name="keep-conversations"),
    path("conversations/stop/", keeping.stop, name="stop-conversations"),
    path("conversations/share/", keeping.share, name="share-conversations"),
    path("conversations/unshare/", keeping.unshare, name="unshare-conversations"),
    path("conversations/remove/", keeping.remove, name="remove-conversations"),
    path("sessions/<key>/share/", one.share, name="share-conversation"),
    path("sessions/<key>/unshare/", one.unshare, name="unshare-conversation"),
    path("sessions/<key>/remove/", one.remove, name="remove-conversation"),
    path("sessions/<key>/records/", one.download, name="conversation-records"),
]
