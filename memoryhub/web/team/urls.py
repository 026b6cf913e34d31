from django.urls import path

from memoryhub.web.team import account, activity, members, ownership, people, sign_in, tokens

routes = [
    path("sign-in/", sign_in.sign_in, name="sign-in"),
    path("sign-in/<secret>/", sign_in.follow_link, name="sign-in-link"),
    path("join/<secret>/", sign_in.join, name="join"),
    path("sign-out/", sign_in.sign_out, name="sign-out"),
    path("account/", account.account, name="account"),
    path("tokens/", tokens.tokens, name="tokens"),
    path("tokens/<int:token_id>/revoke/", tokens.revoke, name="revoke-token"),
    path("people/", people.people, name="people"),
    path("people/<int:user_id>/", people.person, name="person"),
    path("people/<int:user_id>/link/", people.new_link, name="person-link"),
    path("people/<int:user_id>/deactivate/", people.deactivate, name="deactivate"),
    path("people/<int:user_id>/hand-over/", ownership.hand_over, name="hand-over"),
    path("activity/", activity.activity, name="activity"),
]

project_routes = [path("members/", members.members, name="members")]
