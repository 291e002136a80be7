def play(notice):
    pass
