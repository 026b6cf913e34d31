* Call `session_status` about every ten messages. At a warning, save with `memory_checkpoint`; when it is urgent, do that before anything else.
* Search with `memory_search` before you say that you do not remember.
* Note what is worth finding again with `memory_note`. Offer lasting rules with `memory_propose`: a person approves them.
* "Rotation backup" means `memoryhub rotate --now .` in this folder. Never rotate by hand.
* Write no passwords or keys in these files.
