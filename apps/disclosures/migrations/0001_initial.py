import django.db.models.deletion
import django.utils.timezone
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    initial = True

    dependencies = [
        ('corpora', '0004_withholding'),
        ('jobs', '0001_initial'),
        ('releases', '0002_withhold_opt_outs'),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name='Disclosure',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('first_sent_at', models.DateTimeField(null=True)),
                ('destroyed_at', models.DateTimeField(help_text='When the destruction of all that had left was recorded.', null=True)),
                ('renewal_due_at', models.DateTimeField()),
                ('reminded', models.CharField(blank=True, help_text='The last reminder of this term that was sent.', max_length=16)),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Erasure',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('removed_at', models.DateTimeField(null=True)),
                ('notes', models.JSONField(default=list, help_text='The primary keys of the notes that were erased.')),
                ('taggers', models.JSONField(default=list, help_text='The ids of those that had learnt from them.')),
                ('uploads', models.JSONField(default=list, help_text='The ids of those whose files are to go.')),
                ('counts', models.JSONField(default=dict, help_text='How many of each kind of thing went.')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Event',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('kind', models.CharField(choices=[('renewal', 'Access renewed'), ('notice', 'Notice sent'), ('destruction', 'Destruction confirmed')], max_length=16)),
                ('day', models.DateField(help_text='When it happened, which may be before it was recorded.')),
                ('details', models.TextField()),
                ('term_was', models.DateTimeField(null=True)),
                ('term_is', models.DateTimeField(null=True)),
                ('exceptions', models.JSONField(default=list, help_text='The keys of the points of the policy that it overrode.')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
        migrations.CreateModel(
            name='Exposure',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('kind', models.CharField(choices=[('different', 'Different'), ('corrected', 'Corrected')], max_length=16)),
                ('notes', models.PositiveIntegerField(help_text='Those that both hold, and that differ.')),
            ],
            options={
                'abstract': False,
            },
        ),
        migrations.CreateModel(
            name='Incident',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('report', models.TextField()),
                ('suspends', models.BooleanField(help_text='Whether it stops the downloads of all that holds the note.')),
                ('outcome', models.CharField(blank=True, choices=[('confirmed', 'The identifier is real'), ('unfounded', 'Nothing real was disclosed')], max_length=16)),
                ('conclusion', models.TextField(blank=True)),
                ('closed_at', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Link',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('digest', models.CharField(max_length=64, unique=True)),
                ('expires_at', models.DateTimeField()),
                ('revoked_at', models.DateTimeField(null=True)),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Marking',
            fields=[
                ('patient', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='+', serialize=False, to='corpora.patient')),
                ('tenth', models.JSONField()),
                ('variants', models.JSONField(help_text="By the recipient's id, each piece's variant and its chance.")),
                ('revision', models.PositiveIntegerField()),
            ],
        ),
        migrations.CreateModel(
            name='Probe',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('digest', models.BigIntegerField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name='Transfer',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('sha256', models.CharField(blank=True, db_index=True, help_text='Empty for an answer of the API.', max_length=64)),
                ('size', models.PositiveBigIntegerField()),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='Copy',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, editable=False, primary_key=True, serialize=False)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now, editable=False)),
                ('format', models.CharField(max_length=20)),
                ('sha256', models.CharField(blank=True, db_index=True, max_length=64)),
                ('size', models.PositiveBigIntegerField(default=0)),
                ('note_count', models.PositiveIntegerField(default=0)),
                ('marked_notes', models.PositiveIntegerField(default=0, help_text='Those that can be traced to it.')),
                ('scheme', models.PositiveIntegerField(help_text='The version of its fingerprint, if it has one.', null=True)),
                ('expires_at', models.DateTimeField(help_text='When its downloads end.', null=True)),
                ('withdrawn_at', models.DateTimeField(help_text='When its file was deleted.', null=True)),
                ('withdrawn_because', models.CharField(blank=True, max_length=200)),
                ('created_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('job', models.OneToOneField(null=True, on_delete=django.db.models.deletion.RESTRICT, related_name='+', to='jobs.job')),
            ],
            options={
                'ordering': ['-created_at'],
            },
        ),
        migrations.CreateModel(
            name='CopyNote',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('data', models.JSONField()),
                ('answer_key', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='+', to='releases.answerkey')),
                ('copy', models.ForeignKey(db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name='notes', to='disclosures.copy')),
            ],
        ),
        migrations.CreateModel(
            name='Deletion',
            fields=[
                ('id', models.UUIDField(help_text="The project's.", primary_key=True, serialize=False)),
                ('name', models.CharField(max_length=200)),
                ('asked_at', models.DateTimeField()),
                ('started_at', models.DateTimeField(help_text='Null while it waits for a privacy officer.', null=True)),
                ('finished_at', models.DateTimeField(null=True)),
                ('error', models.TextField(blank=True, help_text='Why its job failed, until it is tried again.')),
                ('agreed_by', models.ForeignKey(null=True, on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('asked_by', models.ForeignKey(on_delete=django.db.models.deletion.PROTECT, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
            options={
                'ordering': ['-asked_at'],
            },
        ),
    ]
